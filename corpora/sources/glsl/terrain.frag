#version 450
// Blends grass, rock and snow by slope and height, projected along three axes.
layout(set = 1, binding = 0) uniform sampler2D layers[3];
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 0) out vec4 outColor;

vec3 triplanar(sampler2D layer, vec3 p, vec3 n) {
    vec3 w = n * n;
    return texture(layer, p.yz).rgb * w.x + texture(layer, p.zx).rgb * w.y + texture(layer, p.xy).rgb * w.z;
}

void main() {
    vec3 n = normalize(worldNormal);
    vec3 p = worldPosition * 0.1;
    vec3 ground = mix(triplanar(layers[1], p, n), triplanar(layers[0], p, n), smoothstep(0.6, 0.8, n.y));
    outColor = vec4(mix(ground, triplanar(layers[2], p, n), smoothstep(80.0, 100.0, worldPosition.y)), 1.0);
}
