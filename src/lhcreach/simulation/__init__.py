"""The toolchain, MadGraph, Pythia, Delphes and polynomial weights."""
