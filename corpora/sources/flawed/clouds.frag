#version 460
// Marches through a layer of cloud, and from each step toward the sun.

layout(binding = 0) uniform sampler3D noise;
layout(binding = 1) uniform Weather { vec3 sun; float cover; vec3 wind; float stride; } weather;

layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 colour;

float density(vec3 p) {
    float sum = 0.0;
    for (float scale = 1.0; scale < 8.0; scale *= 2.0) {
        sum += textureLod(noise, p * scale + weather.wind, 0.0).r / scale;
    }
    return smoothstep(weather.cover, 1.0, sum);
}

void main() {
    vec3 direction = normalize(ray);
    float phase = 0.08 / pow(1.36 - 1.2 * dot(direction, weather.sun), 1.5);
    float light = 0.0, clear = 1.0;
    for (int i = 0; i < 48; i++) {
        vec3 p = direction * (1.0 / direction.y + float(i) * weather.stride);
        float shade = 0.0;
        for (int j = 1; j <= 6; j++) {
            shade += density(p + weather.sun * float(j) * weather.stride);
        }
        float absorbed = clear * (1.0 - exp(-density(p)));
        light += absorbed * phase * exp(-shade);
        clear -= absorbed;
        if (clear < 0.01) break;
    }
    colour = vec4(vec3(light), 1.0 - clear);
}
