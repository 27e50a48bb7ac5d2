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
        """Those of the job that were given, by their headings."""
        named = {"Client": self.client, "Asset": self.asset, "Operator": self.operator}
        return {heading: text for heading, text in named.items() if text}
