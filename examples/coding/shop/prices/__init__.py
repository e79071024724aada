def discounted(cents, percent):
    """The price after a discount, rounded down to a whole cent."""
    return cents * percent // 100
