# Prints the environment that a conda prefix (the first argument) gives to its programs.
export CONDA_PREFIX="$1" PATH="$1/bin:$PATH"
for script in "$1"/etc/conda/activate.d/*.sh; do
  . "$script" >/dev/null
done
env -0
