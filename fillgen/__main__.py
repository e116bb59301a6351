from fillgen.cli import main

main(prog_name="fillgen")
