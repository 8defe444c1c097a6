"""`report.html`: one file with its style, script and data. The script only ever sets the data as text."""

import json
from pathlib import Path
from string import Template

from headrace.report.model import PORT_TITLES, Details, Report
from headrace.report.sweep import Sweep, sources_digest
from headrace.targets.parts import FAMILIES

_HERE = Path(__file__).parent


def page(report: Report, details: Details, sweep: Sweep | None = None) -> str:
    titles = {family.name: family.title for family in FAMILIES.values()}
    contents = {"report": report, "details": details, "families": titles, "portTitles": PORT_TITLES}
    swept = sweep and {"points": sweep["points"], "outdated": sweep["sources"] != sources_digest(details)}
    data = json.dumps(contents | {"sweep": swept}).replace("<", "\\u003c")
    template, style, script = ((_HERE / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    script += "".join((_HERE / f"{view}.js").read_text(encoding="utf-8") for view in ("sweep", "budget"))
    return Template(template).substitute(style=style, script=script, data=data)
