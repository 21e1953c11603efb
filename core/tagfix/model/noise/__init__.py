"""The noise model: chances of the truth, learned from sources that err.

    s = sigmoid(weights · scores)        the tag is true
    k = sigmoid(weights · diligence)     a true tag is given
    f = sigmoid(constant)                a false tag is given

Each tag has its own parameters, under a normal prior whose mean and spread are fitted to all the tags. So a
tag with few examples goes by the pool, and one with many by itself, with no border between the two.
"""
