"""A plan for this repository, and the work that each of its tasks takes. Run as a script, it is the third agent."""

import json
import re
import subprocess
import sys
from pathlib import Path

PLAN = """\
# Worked examples

- [ ] T001 Add a money example
- [ ] T002 Add VAT (depends on T001)
- [ ] T003 Add a discount (depends on T001)
- [ ] T004 Total a basket (depends on T002, T003)
- [ ] T005 Call it a task board in the README's heading
- [ ] T006 Say "for agents" in the README's heading
- [ ] T007 Show money with its currency (depends on T001)
- [ ] T008 Print a receipt (depends on T001)
- [ ] T009 Count a week's days
- [ ] T010 Look up postage
  Unknown countries pay the highest rate.
- [ ] T011 Erkläre die Größen
- [ ] T012 Say what CI runs
"""
CHECK = "python3 -B -m doctest README.md $(git ls-files 'examples/*.py')"
COMMENT = "What if we do not ship there?"


def example(name, call, result, code):
    return {f"examples/{name}.py": f'"""\n>>> {call}\n{result!r}\n"""\n\n{code}\n'}


def work_for(handover, folder):
    """The files to write. A second try differs from the first only because of what its briefing says."""
    briefing = handover["briefing"]
    assert "missingCode" not in briefing, briefing
    match handover["task"]["id"]:
        case "T-1":
            return example("money", "pence(2)", 200, "pence = lambda pounds: pounds * 100\nshow = '{}'.format")
        case "T-2":
            return example("vat", "vat(1)", 20, "from money import pence\nvat = lambda price: pence(price) // 5")
        case "T-3":
            return example("discount", "off(1)", 10, "from money import pence\noff = lambda price: pence(price) // 10")
        case "T-4":
            code = "from discount import off\nfrom vat import vat\nextra = lambda price: vat(price) - off(price)"
            return example("basket", "extra(1)", 10, code)
        case "T-5":
            return {"README.md": _with_heading(folder, "# Dibs, a task board")}
        case "T-6":
            has_conflict = briefing.get("conflicts") == ["README.md"]
            heading = "# Dibs, a task board for agents" if has_conflict else "# Dibs, for agents"
            return {"README.md": _with_heading(folder, heading)}
        case "T-7":
            return {"examples/money.py": (folder / "examples/money.py").read_text().replace("'{}'", "'GBP {}'")}
        case "T-8":
            shown = "GBP 3" if "GBP 3" in briefing.get("failedCheck", {}).get("output", "") else "3"
            return example("receipt", "show(3)", shown, "from money import show")
        case "T-9":
            return example("week", "DAYS", 7, "DAYS = 7" if "failedCheck" in briefing else "DAYS = 8")
        case "T-10":
            is_told = briefing.get("reworkNote") == f"examples/postage.py:10\n> return RATES[country]\n{COMMENT}"
            rate = "RATES.get(country, max(RATES.values()))" if is_told else "RATES[country]"
            code = f"RATES = {{'GB': 3, 'DE': 9}}\n\n\ndef postage(country):\n    return {rate}"
            return example("postage", "postage('GB')", 3, code)
        case "T-11":
            return {"examples/Größen und Maße.md": "Alle Beträge sind in Pence.\n"}
        case "T-12":
            return {".ci/README.md": "`run` is all that CI runs.\n"}
    raise AssertionError(handover)


def _with_heading(folder, heading):
    return re.sub(r"(?s)\A.*?\n\n", f"{heading}\n\n", (folder / "README.md").read_text())


if __name__ == "__main__":
    for name, text in work_for(json.load(sys.stdin), Path.cwd()).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    subprocess.run(["dibs", "complete", "Written as asked."], check=True)
