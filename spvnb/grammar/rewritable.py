"""What remapping knows to be safe. Whatever is not listed here is left alone.

The lists go by name and not by the grammar's classes, which promise nothing: an instruction of the
class Arithmetic may call a function. So a newer grammar adds nothing to them by itself.
"""

from spvnb.grammar import Op, enumerant


def _opcodes(names: str) -> tuple[int, ...]:
    return tuple(getattr(Op, name) for name in names.split())


def _storage_classes(names: str) -> tuple[int, ...]:
    return tuple(enumerant("StorageClass", name) for name in names.split())


_COMPUTATIONS = _opcodes("""
    SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod FmaKHR
    VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
    OuterProduct Dot IAddCarry ISubBorrow UMulExtended SMulExtended
    SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat CooperativeMatrixMulAddKHR
    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not
    BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount
    Any All IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered
    LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select Phi IEqual INotEqual
    UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual
    ULessThan SLessThan ULessThanEqual SLessThanEqual
    FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan
    FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual
    FOrdGreaterThanEqual FUnordGreaterThanEqual
    ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16
    ConvertPtrToU SatConvertSToU SatConvertUToS ConvertUToPtr Bitcast
    PtrCastToGeneric GenericCastToPtr GenericCastToPtrExplicit
    VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract
    CompositeInsert CopyObject CopyLogical Transpose CompositeConstructReplicateEXT
    DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse
    ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod
    ImageSampleDrefExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod
    ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageFetch
""")

WRITES_NOTHING = _COMPUTATIONS + _opcodes("""
    AccessChain InBoundsAccessChain ArrayLength Variable Undef Image SampledImage
""")
"""They write no memory, call no function, and make no other invocation's writes visible."""

TAKES_ANY_CONSTANT = _COMPUTATIONS + _opcodes("""
    Store FunctionCall ReturnValue BranchConditional Switch
    ImageRead ImageWrite ImageQuerySizeLod ImageQueryLod
    AtomicStore AtomicExchange AtomicCompareExchange AtomicIAdd AtomicISub AtomicSMin AtomicUMin
    AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFMinEXT AtomicFMaxEXT AtomicFAddEXT
""")
"""No rule binds their operands only when these are constants, scopes and semantics aside.

Others have such rules: `OpCopyMemorySized` may copy 0 bytes, but its size may not be a constant 0.
"""

TAKES_CONSTANT_INDICES = _opcodes("AccessChain InBoundsAccessChain InBoundsPtrAccessChain")
"""An index may be any constant that is not negative."""

MATH_SETS = ("GLSL.std.450", "OpenCL.std")
"""The extended sets whose instructions take any constant."""

DATA_TYPES = _opcodes("""
    TypeBool TypeInt TypeFloat TypeVector TypeMatrix TypeArray TypeStruct TypePointer
    TypeUntypedPointerKHR TypeCooperativeMatrixKHR TypeCooperativeMatrixNV TypeVectorIdEXT
""")
"""A value of such a type can be used wherever its definition dominates."""

BLOCK_LOCAL_TYPES = _opcodes("TypeImage TypeSampler TypeSampledImage TypeAccelerationStructureKHR")
"""A value of such a type must be used in the block that loads it."""

ORDINARY_STORAGE = _storage_classes("""
    UniformConstant Input Uniform Output Workgroup CrossWorkgroup Private Function Generic
    PushConstant AtomicCounter StorageBuffer PhysicalStorageBuffer TaskPayloadWorkgroupEXT
    CallableDataKHR IncomingCallableDataKHR RayPayloadKHR IncomingRayPayloadKHR HitAttributeKHR
    ShaderRecordBufferKHR HitObjectAttributeNV HitObjectAttributeEXT
""")
"""Memory that only instructions change, and whose variables do nothing by being declared."""

DESCRIPTIVE_DECORATIONS = """
    RelaxedPrecision Block BufferBlock RowMajor ColMajor ArrayStride MatrixStride GLSLShared
    GLSLPacked CPacked BuiltIn NoPerspective Flat Patch Centroid Sample Invariant Restrict Aliased
    Volatile Constant Coherent NonWritable NonReadable Uniform UniformId Stream Location Component
    Index Binding DescriptorSet Offset XfbBuffer XfbStride FuncParamAttr LinkageAttributes
    NoContraction InputAttachmentIndex Alignment MaxByteOffset AlignmentId MaxByteOffsetId
    ExplicitInterpAMD PerPrimitiveEXT PerViewNV PerTaskNV PerVertexKHR NonUniform RestrictPointer
    AliasedPointer ArrayStrideIdEXT OffsetIdEXT CounterBuffer UserSemantic UserTypeGOOGLE
    WeightTextureQCOM BlockMatchTextureQCOM BlockMatchSamplerQCOM
""".split()
"""They say how their target is used, and give no reason to keep one that is not (exports aside)."""

HLSL_DECORATIONS = ("UserSemantic", "UserTypeGOOGLE", "CounterBuffer")
HLSL_EXTENSIONS = (
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_GOOGLE_decorate_string",
)
"""What HLSL compilers add for reflection. It means nothing to a driver."""
