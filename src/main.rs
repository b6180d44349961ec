fn main() -> std::process::ExitCode {
    txlens::cli::main()
}
