# Prints what NVIDIA's driver and AMD's say of this machine's GPUs, for reports/machine.py.

nvidia-smi --query-gpu=compute_cap,driver_version,name --format=csv,noheader
nvidia-smi --query | grep 'CUDA Version'
grep -h gfx_target_version /sys/class/kfd/kfd/topology/nodes/*/properties
