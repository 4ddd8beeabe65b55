from guestgraph_apaleo.cli import main

main()
