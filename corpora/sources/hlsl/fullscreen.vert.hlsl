// One triangle that covers the screen, with no vertex buffer.
float4 main(uint index : SV_VertexID, out float2 uv : TEXCOORD) : SV_Position {
    uv = float2(index & 2, (index & 1) * 2);
    return float4(uv * 2.0 - 1.0, 0.0, 1.0);
}
