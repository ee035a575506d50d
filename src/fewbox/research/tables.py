"""The tables that `fewbox benchmark` runs: the papers' own, and those that sum them up."""

from dataclasses import dataclass, replace

from fewbox.errors import FewboxError
from fewbox.research.methods import COMPARISONS, PAPERS
from fewbox.research.published import FIVE, PRINTED, Column
from fewbox.research.splits import find_split

MAIN = tuple(PAPERS)
MODULES = ("protovote:proposals=none", "protovote:seeds=none", "pvae:proposals=none", "pvae:seeds=none")


@dataclass(frozen=True)
class Table:
    title: str
    cells: tuple[tuple[str, Column], ...]  # method, and benchmark and shots
    printed: str | None = None  # the printed table that it repeats

    @property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(method for method, _ in self.cells))

    @property
    def columns(self) -> list[Column]:
        return list(dict.fromkeys(column for _, column in self.cells))

    def on(self, split: str) -> "Table":
        """The same methods and shots on another benchmark."""
        cells = ((method, (find_split(split).name, shots)) for method, (_, shots) in self.cells)
        return replace(self, cells=tuple(dict.fromkeys(cells)))

    def with_shots(self, shots: list[int]) -> "Table":
        splits = dict.fromkeys(split for split, _ in self.columns)
        return replace(self, cells=grid(self.rows, [(split, count) for split in splits for count in shots]))

    def with_methods(self, methods: list[str]) -> "Table":
        return replace(self, cells=grid(list(dict.fromkeys(methods)), self.columns))

    def published(self, method: str, column: Column, classes: str = "novel") -> tuple[float, float] | None:
        """The paper's AP25 and AP50. FS-Sim has none, and borrows them."""
        own = [PRINTED[self.printed]] if self.printed else []
        tables = [table for table in (*own, *PRINTED.values()) if table.classes == classes]
        split, shots = column
        if split == "fs-sim":
            split = self.stand_in_for
        figures = (table.figure(method, (split, shots)) for table in tables)
        return next((figure for figure in figures if figure), None)

    @property
    def stand_in_for(self) -> str:
        """The benchmark whose published figures stand beside FS-Sim's."""
        return PRINTED[self.printed].columns[0][0] if self.printed else FIVE[0]


def grid(methods: list[str] | tuple[str, ...], columns: list[Column]) -> tuple[tuple[str, Column], ...]:
    return tuple((method, column) for method in methods for column in columns)


_ONE, _FIVE = ("fs-sim", 1), ("fs-sim", 5)
TABLES = {
    "main": Table("The two papers and their modules", grid(MAIN, [_ONE, _FIVE]) + grid(MODULES, [_FIVE])),
    "methods": Table("All seventeen methods", grid((*MAIN, *COMPARISONS), [_FIVE])),
    "assignment": Table(
        "How seeds are assigned to geometric prototypes",
        grid(("protovote", "protovote:assignment=hard", "protovote:assignment=soft"), [("fs-scannet-1", 3)]),
    ),
    **{
        name: Table(one.title, grid(list(one.rows), list(one.columns)), name) for name, one in PRINTED.items()
    },
}


def find_table(name: str) -> Table:
    if name not in TABLES:
        raise FewboxError(f"no table is called {name!r}; choose {', '.join(TABLES)}")
    return TABLES[name]
