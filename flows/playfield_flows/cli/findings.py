"""Findings in the terminal."""

from collections.abc import Sequence

from playfield.model.findings import Finding, in_reading_order, verdict
from playfield_flows.cli import terminal


def show_findings(title: str, findings: Sequence[str], indent: str = "", with_evidence: bool = False) -> None:
    """One part's findings. Each claim has its verdict in the margin, where a description has none."""
    if title:
        terminal.show(indent + title)
        indent += "  "
    margin = max((len(verdict(finding)) + 2 for finding in findings if verdict(finding)), default=0)
    for finding in in_reading_order(findings):
        terminal.show(f"{indent}{verdict(finding):{margin}}{finding}")
        if with_evidence and isinstance(finding, Finding):
            terminal.show(f"{indent}{'':{margin}}  Evidence: {finding.evidence}")
