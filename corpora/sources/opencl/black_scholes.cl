// Prices of European options, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct {
    double spot, strike, years;
    char is_put;
} Option;

static double normal_cdf(double x) {
    return 0.5 * erfc(-x * M_SQRT1_2);
}

kernel void price(global const Option *options, global double *prices, double rate, double volatility) {
    size_t i = get_global_id(0);
    Option option = options[i];
    double spread = volatility * sqrt(option.years);
    double discounted = option.strike * exp(-rate * option.years);
    double d = log(option.spot / discounted) / spread + 0.5 * spread;
    double call = option.spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    prices[i] = option.is_put ? call - option.spot + discounted : call;
}
