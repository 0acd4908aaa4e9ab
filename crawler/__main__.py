import sys

from crawler.cli import script

sys.exit(script())
