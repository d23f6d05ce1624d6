// Draws each vertex's normal as a short line.
struct Corner {
    float3 worldPosition : POSITION;
    float3 worldNormal : NORMAL;
};
struct End {
    float4 clip : SV_Position;
    float3 color : COLOR;
};

[[vk::binding(0, 0)]] cbuffer Camera {
    float4x4 viewProjection;
    float lineLength;
};

[maxvertexcount(6)]
void main(triangle Corner corners[3], inout LineStream<End> lines) {
    for (int i = 0; i < 3; i++) {
        for (int end = 0; end < 2; end++) {
            float3 p = corners[i].worldPosition + corners[i].worldNormal * lineLength * float(end);
            End result;
            result.clip = mul(viewProjection, float4(p, 1.0));
            result.color = corners[i].worldNormal * 0.5 + 0.5;
            lines.Append(result);
        }
        lines.RestartStrip();
    }
}
