from hotroute.service.cli import main

main()
