"""All terms of |M|^2 at once, from the N + 1 amplitudes of a process with N coefficients.

MadGraph supplies the HELAS calls and their Fortran routines. `couplings` splits each coupling by coefficient,
`expansion` follows one insertion through the calls, `schedule` lists each distinct call once over all
helicities, `shim` runs that list, and `matrix_element` squares the result.
"""
