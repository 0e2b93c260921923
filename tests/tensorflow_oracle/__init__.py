"""Single-op graphs, drawn at random and compared with TensorFlow.

    pytest tests/tensorflow_oracle                          # replays recorded/, and draws anew if TensorFlow is there
    PYTHONPATH=tests python -m tensorflow_oracle --help     # more draws, other seeds, Grappler, and recording

The modules of cases/ say how to draw a call of each op. Where TensorFlow raises, opgraph must refuse too.
"""
