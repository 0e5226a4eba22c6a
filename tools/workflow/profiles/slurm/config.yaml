# Add slurm_account and slurm_partition under default-resources if your cluster has no defaults for them.
executor: slurm
jobs: 100
# A second and third try get more memory, and a fresh download.
retries: 2
keep-going: true
rerun-incomplete: true
# Shared file systems can be slow to show another node's output.
latency-wait: 60
# Otherwise the job's command passes through a second shell on its way to sbatch.
slurm-pass-command-as-script: true
