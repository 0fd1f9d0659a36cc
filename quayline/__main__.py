from quayline.cli import main

main()
