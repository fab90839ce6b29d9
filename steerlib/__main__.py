from steerlib.cli import main

raise SystemExit(main())
