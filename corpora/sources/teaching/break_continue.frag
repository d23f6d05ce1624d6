#version 450
// break goes to the loop's merge block, continue to its continue block.
layout(location = 0) flat in int count;
layout(location = 0) out int result;

void main() {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        if (i == 3) {
            continue;
        }
        if (sum > 100) {
            break;
        }
        sum += i;
    }
    result = sum;
}
