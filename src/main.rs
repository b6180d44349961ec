fn main() -> std::process::ExitCode {
    txlens::run_command_line()
}
