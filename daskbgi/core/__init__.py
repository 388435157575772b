"""What every room shares: errors, frames, requests for frames, results and progress."""
