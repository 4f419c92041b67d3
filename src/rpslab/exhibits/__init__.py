"""Every table and figure, each defined once with its caption, its layout and the words on what it shows.

A module is a chapter's subject. For the chapters that describe a study:

    01 sessions      01a, 01b, 20 conditions/    02 nash            03 distance, treatment_tests
    04, 05 motion    06 regressions              07 paper_models    09 public_data
    10 false_alarms  11 responses, patterns      12 cycles, chains  13 exploitability

Beside those, `formats` has shared numbers and phrases, `printed_tests` keeps the stand-in to the
paper's own tests, and `lookup` finds exhibits by name.

A module imports a plot inside the function that draws it: `rpslab analyse` then never
loads matplotlib, and an edit to a plot reruns only the notebooks that draw it.
"""
