"""Edits, each of which returns a new module."""

from typing import TYPE_CHECKING, Self

from spvnb.api.base import ModuleBase
from spvnb.binary.batch import Batch

if TYPE_CHECKING:
    from spvnb.analysis.reflect.analysis import ResourceKey
    from spvnb.ir.folding import Specialization


class ModuleEdits(ModuleBase):
    def _edited(self, batch: Batch) -> Self:
        return self._with_words(batch.words)

    def set_name(self, id: int | str, name: str | None, *, member: int | str | None = None) -> Self:
        """With the debug name of an id, or of a struct's `member`, set; None removes it.

        An id is its number, its name or its spelling in the listing (`"%i_0"`). A member is its
        number or its name; a variable then stands for the struct that it holds.
        """
        from spvnb.transform.edits import find_target, set_name

        return self._edited(set_name(self._batch, find_target(self._batch, id, member), name))

    def set_decoration(
        self,
        id: int | str,
        decoration: str | int,
        *values: int | float | str,
        member: int | str | None = None,
    ) -> Self:
        """With a decoration added to an id or a `member` (see `set_name`), or its values changed.

            module.set_decoration("color", "Location", 2)
            module.set_decoration("Scene", "RowMajor", member="view")

        A capability or extension that it needs is declared too.
        """
        from spvnb.transform.decorating import set_decoration
        from spvnb.transform.edits import find_target

        target = find_target(self._batch, id, member)
        return self._edited(set_decoration(self._batch, target, decoration, values))

    def remove_decoration(
        self, id: int | str, decoration: str | int, *, member: int | str | None = None
    ) -> Self:
        """Without this decoration on an id or a `member` (see `set_name`), which must have it."""
        from spvnb.transform.decorating import remove_decoration
        from spvnb.transform.edits import find_target

        target = find_target(self._batch, id, member)
        return self._edited(remove_decoration(self._batch, target, decoration))

    def rebind(
        self, resource: "ResourceKey", *, set: int | None = None, binding: int | None = None
    ) -> Self:
        """With a resource moved to another descriptor set, another binding, or both.

        `resource` is its name, its block's name, its id, or its present `(set, binding)`.
        """
        from spvnb.transform.decorating import rebind

        return self._edited(rebind(self._batch, resource, set, binding))

    def set_spec_defaults(self, values: "Specialization") -> Self:
        """With new defaults, by SpecId or name, for constants that can still be specialized."""
        from spvnb.transform.edits import set_spec_defaults

        return self._edited(set_spec_defaults(self._batch, values))

    def reserve_ids(self, count: int) -> Self:
        """With room for `count` fresh ids, which are `range(new.bound - count, new.bound)`."""
        from spvnb.transform.edits import reserve_ids

        return self._edited(reserve_ids(self._batch, count))

    def flatten_block(self, block: "ResourceKey", *, location: int | None = None) -> Self:
        """With a uniform block turned into a plain uniform array, which OpenGL has and Vulkan not.

        Its members must all be of one scalar, vector or matrix type; any other block is refused
        with the reason. The array takes the block's name, and `location` or the next free one.
        """
        from spvnb.transform.flatten import flatten_block

        return self._edited(flatten_block(self._batch, block, location))
