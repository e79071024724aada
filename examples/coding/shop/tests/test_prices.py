import unittest

from prices import discounted


class Discounts(unittest.TestCase):
    def test_a_tenth_off(self):
        self.assertEqual(discounted(1250, 10), 1125)

    def test_nothing_off(self):
        self.assertEqual(discounted(399, 0), 399)
