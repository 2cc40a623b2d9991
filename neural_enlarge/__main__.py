from neural_enlarge.cli.main import main

raise SystemExit(main())
