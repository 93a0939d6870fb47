"""Run the tutorial's code in this folder, so that it saves its figures here."""

import os
import re
from pathlib import Path

import matplotlib

FOLDER = Path(__file__).resolve().parent

matplotlib.use("agg")
matplotlib.rcParams["savefig.dpi"] = 110
os.chdir(FOLDER)
tutorial = (FOLDER.parent / "tutorial.md").read_text(encoding="utf-8")
exec("\n".join(re.findall(r"^```python\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE)), {})
