"""Builds the cpu kernel beside its declaration: python setup.py build_ext --inplace"""

from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup

setup(name="pair_sum_native", ext_modules=[Pybind11Extension("pair_sum_native", ["pair_sum_native.cpp"], cxx_std=17)])
