// Layers of materials, composed through an interface and generics.
interface IMaterial {
    float3 shade(float3 n, float3 l, float3 v);
}

struct Matte : IMaterial {
    float3 albedo;

    float3 shade(float3 n, float3 l, float3 v) {
        return albedo * saturate(dot(n, l));
    }
}

struct Coated<Base : IMaterial> : IMaterial {
    Base base;
    float gloss;

    float3 shade(float3 n, float3 l, float3 v) {
        float reflected = 0.04 + 0.96 * pow(1.0 - saturate(dot(n, v)), 5.0);
        return lerp(base.shade(n, l, v), pow(saturate(dot(n, normalize(l + v))), gloss), reflected);
    }
}

struct Parameters {
    Coated<Matte> paint;
    float3 toSun;
    Sampler2D dirt;
}

ParameterBlock<Parameters> parameters;

float4 main(float3 normal : NORMAL, float3 toEye : POSITION, float2 uv : TEXCOORD) : SV_Target {
    let color = parameters.paint.shade(normalize(normal), parameters.toSun, normalize(toEye));
    return float4(color * parameters.dirt.Sample(uv).rgb, 1.0);
}
