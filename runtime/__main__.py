from turnchart.runtime.cli import main

main()
