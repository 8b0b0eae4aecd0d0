from hypothesis import given
from hypothesis import strategies as st

from contexts.words import words_of, words_of_each


@given(st.lists(st.text('aAbB1 _-\n"(é数', max_size=12) | st.text(max_size=5)))
def test_splitting_texts_together_gives_the_words_of_each(texts):
    together = [sorted(set(words.split())) for words in words_of_each(texts)]
    assert together == [sorted(set(words_of(text))) for text in texts]
