"""What Streamlit runs on each interaction. It is alone here, since its folder goes on `sys.path`."""

import sys

from opihouse.study import Study
from opihouse_app import frame

frame.show(Study.at(sys.argv[1]))
