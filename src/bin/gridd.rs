fn main() -> std::process::ExitCode {
    grid_cli::main()
}
