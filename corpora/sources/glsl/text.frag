#version 310 es
// Outlined text from a distance-field atlas, in relaxed precision for phones.
precision mediump float;
layout(set = 0, binding = 0) uniform mediump sampler2D atlas;
layout(set = 0, binding = 1) uniform Style { vec4 outlineColor; float outlineWidth; } style;
layout(location = 0) in highp vec2 uv;
layout(location = 1) in lowp vec4 fill;
layout(location = 0) out vec4 outColor;

void main() {
    float d = texture(atlas, uv).r - 0.5;
    float edge = fwidth(d);
    outColor = mix(style.outlineColor, fill, smoothstep(-edge, edge, d));
    outColor.a *= smoothstep(-edge, edge, d + style.outlineWidth);
}
