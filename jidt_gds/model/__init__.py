"""What is fitted: each series' equation, as a few named terms chosen by penalised likelihood.

    cleaning, scales, trials -> prepared -> terms -> selection -> fit -> rivals, delay

docs/method.md gives the equations, and `constants.py` the tuned numbers.
"""
