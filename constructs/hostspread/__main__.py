import sys

from hostspread.cli.main import main

sys.exit(main())
