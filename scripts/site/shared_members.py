"""A Griffe extension for the properties that several classes share.

Griffe takes a property that was defined in another module for an import, and looks for it in vain.
"""

import inspect

import griffe


class SharedMembers(griffe.Extension):
    def on_class_members(self, *, node, cls, **_):
        for name, member in vars(node.obj).items():
            if isinstance(member, property) and name in cls.members and cls[name].is_alias:
                text = griffe.Docstring(inspect.getdoc(member), parser="numpy")
                cls.set_member(name, griffe.Attribute(name, docstring=text))
