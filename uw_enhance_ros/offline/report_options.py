"""What the user adds to a report."""

from dataclasses import dataclass

from uw_enhance_ros.media.navigation.columns import Column


@dataclass(frozen=True)
class ReportOptions:
    client: str = ""
    asset: str = ""
    operator: str = ""
    columns: tuple[Column, ...] = ()

    @property
    def details(self) -> dict[str, str]:
        """Those of the job that were given."""
        named = {"client": self.client, "asset": self.asset, "operator": self.operator}
        return {name: text for name, text in named.items() if text}

    def recorded(self) -> dict[str, str]:
        """As a report keeps them, to tell whether it is the one that is asked for."""
        columns = ", ".join(map(str, self.columns))
        return self.details | ({"columns": columns} if columns else {})
