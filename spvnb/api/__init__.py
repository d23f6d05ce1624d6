"""The facades that users hold. Each topic adds its methods to `Module` and `Corpus` as a mixin."""
