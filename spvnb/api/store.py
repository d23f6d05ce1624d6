"""Saving and exporting a corpus."""

from spvnb.api.base import CorpusBase
from spvnb.support.files import StrPath
from spvnb.support.parallel import stream_threads


class CorpusStore(CorpusBase):
    def save(self, folder: StrPath) -> None:
        """Write every module's bytes, `modules` with your own columns, and `errors` as Parquet.

        `spvnb.load` and `spvnb.scan` open the folder, in this and every later release. It must be
        new, empty, or a saved corpus, which stays whole until the new one is. A column that would
        not come back as it is raises `SpirvError` before anything is written.
        """
        from spvnb.io.store.writing import save_contents

        save_contents(folder, self._contents)

    def export(self, folder: StrPath) -> None:
        """Write the tables for other programs, such as DuckDB, Polars or Spark.

        The files are `instructions.parquet`, `operands.parquet`, `modules.parquet` and
        `errors.parquet`. They replace any of those names, and the rest of the folder is left alone.
        """
        from spvnb.io.store.export import export, tables_of

        parts = stream_threads(tables_of, self._batches)
        export(folder, parts, self._contents.extras, self._contents.errors)
