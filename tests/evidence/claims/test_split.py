import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.evidence.checker import split_claims


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("Owls hunt voles. Dr. Lee paid $3.50 for one.", ["Owls hunt voles.", "Dr. Lee paid $3.50 for one."]),
        ("Owls hunt [E1]. Herons fish [E2].", ["Owls hunt [E1].", "Herons fish [E2]."]),
        ("Owls hunt. [E1] Herons fish.[E2][E3] Eels hide.", ["Owls hunt. [E1]", "Herons fish.[E2][E3]", "Eels hide."]),
        ("- Owls hunt\n* Herons fish\n3. Eels hide", ["Owls hunt", "Herons fish", "Eels hide"]),
        ("## Night birds\n\n**Diet**\n\nOwls hunt.\n\n---", ["Owls hunt."]),
        ("Sure! Based on the evidence, here is a short summary:\nOwls hunt.\n\nI hope this helps!", ["Owls hunt."]),
        ("Owls hunt.\n\nSources: [E1], [E2]", ["Owls hunt."]),
        ("| Bird | Eggs |\n|---|---|\n| Owl | 4 |", ["| Owl | 4 |"]),
        ("猫头鹰捕食田鼠。苍鹭吃鱼。", ["猫头鹰捕食田鼠。", "苍鹭吃鱼。"]),
        (" \n", []),
    ],
)
def test_an_answer_is_split_into_what_it_asserts(answer, claims):
    assert split_claims(answer) == claims


@pytest.mark.parametrize("line", ["The barn collapsed", "All 12 owls", "The owls were poisoned for these reasons:"])
def test_a_heading_that_asserts_something_is_a_claim(line):
    assert split_claims(f"# {line}\n\nVoles hide.") == [line, "Voles hide."]


@given(st.text(alphabet="Owl hunt.:!\n[E1]#-*|`"))
def test_every_claim_is_a_piece_of_the_answer(answer):
    assert all(claim and claim in answer for claim in split_claims(answer))
