from trigtune.cli.app import main

main()
