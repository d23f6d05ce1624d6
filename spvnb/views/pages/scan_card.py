"""The line and the card of a scan. Showing one never reads a file."""

from spvnb.io.loading.contents import errors_frame, failed_steps
from spvnb.io.scan.scanning import Status
from spvnb.views.core.html import format_bytes, plural, printable, render


def scan_line(status: Status) -> str:
    facts = [_sources(status), "not read yet"]
    if catalogue := status.catalogue:
        facts = [
            plural(len(catalogue.names), "module"),
            format_bytes(catalogue.size_bytes),
            plural(len(catalogue.partitions), "partition"),
            *([plural(len(catalogue.failures), "error")] if catalogue.failures else []),
        ]
    of = f" of {printable(status.label)}" if status.label else ""
    return f"<spvnb scan{of}: {', '.join(facts)}>"


def scan_card(status: Status) -> str:
    catalogue = status.catalogue
    errors = catalogue.errors if catalogue else []
    return render(
        "scan",
        label=status.label,
        sources=_sources(status),
        catalogue=catalogue,
        errors=errors_frame(errors),
        failed_steps=failed_steps(errors),
    )


def _sources(status: Status) -> str:
    files = plural(status.files, "file")
    stores = plural(status.stores, "saved corpus", "saved corpora")
    if status.stores:
        return f"{files} and {stores}" if status.files else stores
    return files
