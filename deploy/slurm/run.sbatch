#!/bin/bash
# Run a pipeline as a batch job, from an environment in which daskbgi is on PATH:
#
#   sbatch deploy/slurm/run.sbatch pipelines/slurm-backfill.toml --from 2025-01-01 --to 2025-12-31
#
# With kind = "slurm" in the pipeline file, this job holds the scheduler and submits the workers.
# Without it, the workers are this job's own cores: ask for more with sbatch --cpus-per-task, --mem.
# If the job ends early, submit it again: finished camera-days are not done twice.
#SBATCH --job-name=daskbgi
#SBATCH --output=daskbgi-%j.log
#SBATCH --open-mode=append
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=24:00:00
#SBATCH --requeue

exec daskbgi run "$@"
