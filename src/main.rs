//! The `texelscope` executable.

fn main() -> std::process::ExitCode {
    texelscope::executable()
}
