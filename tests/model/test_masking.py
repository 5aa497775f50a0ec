# ruff: noqa: RUF001
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hotroute.model.text.masking import mask


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("write to Jo.O'Neil+shop@mail.example.org, please", "write to [email], please"),
        ("zoë@exämple.de or sam@gmail", "[email] or [email]"),
        ("call +44 (0)20 7946 0958 now", "call [number] now"),
        ("(555) 010-4477 or 555.0104", "[number] or [number]"),
        ("my no9876543210.", "my no[number]."),
        ("card 4111 1111 1111 1111, or 4111-1111-1111-1111", "card [number], or [number]"),
        ("card 4111\u00a01111\n1111 \u2013 1111", "card [number]"),
        ("फ़ोन ९८७६५४३२१०", "फ़ोन [number]"),
        ("on 2022-03-16 9876543210", "on 2022-03-16 [number]"),
        ("at 18:35 98765 43210, 2 boxes", "at 18:35 [number], 2 boxes"),
        ("请把发票发到jane@example.com并取消订单", "请把发票发到[email]并取消订单"),
        ("メールはjane＠example.co.jpです", "メールは[email]です"),
        ("jane@example.com으로 보내 주세요", "[email]으로 보내 주세요"),
        ("ส่งไปที่jane@example.comด้วย", "ส่งไปที่[email]ด้วย"),
        ("see /u?mail=jane.doe%40example.com&x=1", "see /u?mail=[email]&x=1"),
        ("to 'jane@163.com'.", "to '[email]'."),
        ("OTP 482913", "OTP [number]"),
        (
            "the otp I received is 482 913, but it fails",
            "the otp I received is [number], but it fails",
        ),
        ("482913 is my verification code", "[number] is my verification code"),
        ("your code: 482913", "your code: [number]"),
        ("password: hunter", "password: [secret]"),
        ("pwd=abc", "pwd=[secret]"),
        ("client_secret=abcDEFghiJKL", "client_secret=[secret]"),
        ("redis://admin:s3cret@10.0.0.1/0", "redis://admin:[secret]@10.0.0.1/0"),
        ("cvv 123, expiry 12/25", "cvv [number], expiry 12/25"),
        ("change my PIN from 1234 to 9876", "change my PIN from [number] to [number]"),
        ("验证码是482913请查收", "验证码是[number]请查收"),
        ("my password is hunter2.", "my password is [secret]."),
        ("my password is swordfish", "my password is [secret]"),
        (
            "set the password for my account to Tr0ub4dor&3",
            "set the password for my account to [secret]",
        ),
        ('{"password": "correct horse"}', '{"password": "[secret]"}'),
        ("Authorization: Bearer abc123def456", "Authorization: Bearer [secret]"),
        ("API_KEY=550e8400-e29b-41d4-a716-446655440000", "API_KEY=[secret]"),
        (
            "open https://x.io/reset/Zk3P9qLm2XvB7tRw4YhN now",
            "open https://x.io/reset/[secret] now",
        ),
        ("密钥sk-proj-abcDEF123ghiJKL456无效", "密钥[secret]无效"),
        ("to DE89 3704 0044 0532 0130 00 and more", "to [number] and more"),
    ],
)
def test_contact_details_and_cards_are_masked(sent, kept):
    assert mask(sent) == kept


@pytest.mark.parametrize(
    "value",
    [
        *("4111, 1111, 1111, 1111", "4111,1111,1111,1111", "4111*1111*1111*1111", "98765_43216"),
        *("4111、1111、1111、1111", "4111|1111|1111|1111", "4111 · 1111 · 1111 · 1111"),
        *("0171/12/34 56", "090ー1234ー5678", "０９０－１２３４－５６７８", "090・1234・5678"),
        *("٠٥٠ ١٢٣ ٤٥٦٧", "98765\u200b43216", "06.12.34.56.78", "020 7900-1000", "98450-12345"),
        *("9, 8, 4, 5, 0, 1, 2, 3, 4, 5", "一三八〇〇一三八〇〇〇", "⑨⑧④⑤⓪①②③④⑤", "123-45-6789"),
        *("44%2020%207946%200958", "GB29 NWBK 6016 1331 9268 19", "fr1420041010050500013m02606"),
        *("jane.doe%40example.com", "jane [at] example [dot] com", "jane @ example.com"),
        *(
            "用户@例子.广告",
            "иван@почта.рф",
            "sk-proj-abcDEF123ghiJKL456",
            "AKIA" + "IOSFODNN7EXAMPLE",
        ),
        *("ghp_" + "abcdefghijKLMNOPqrstuvwxyzABCDEF", "xoxb-" + "1234-5678-abcdEFGH"),
        *("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "9f86d081884c7d659a2feaa0c55ad015"),
        "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nabc\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_value_is_masked_whole_however_it_is_written(value):
    assert re.fullmatch(r"use \[\w+\] for it", mask(f"use {value} for it"))


@pytest.mark.parametrize(
    "text",
    [
        "deliver to 560001 at 18:35",
        "from 2022-03-16 18:35 or 16/03/2022 - 18/03/2022",
        "pay 1,250,000 or 12500.50",
        "ask @support about order AB-12345",
        *("10.30 - 11.45", "9:30-10:45", "0900-1700", "１０：３０～１１：４５", "12/03 - 15/03"),
        *("March 15, 2022 10.30", "2022-03-16T18:35:00+05:30", "15.03.2022 10.30", "1.-15.03.2022"),
        *("pay 1250000.00", "pay 1250000", "$1234567", "1 234 567,89 €", "₹12,34,567", "1.250.000"),
        *("10000-15000", "1299-1599", "between 1234-5678", "2019, 2020, 2021", "1234 * 5678"),
        *("sizes 8, 10, 12, 14, 16, 18", "51.507351, 0.127758", "meet @ 10.30", "react@18.2.0"),
        *("add_issue_comment_reaction", "getEC2InstanceByIdV2", "claude-3-5-sonnet-20241022"),
        *("sk-learn-tutorial-notes", "550e8400-e29b-41d4-a716-446655440000", "error code 500"),
        *("my password is wrong", "password reset", "forgot password: how do I reset it"),
        *("I typed my password 3 times", "my password isn't working", "the token has expired"),
        *("560001 is my pin code", "zip code 560001", "invoice INV-2022-0042"),
        *("my pin code is 560001", "pin issue 1234", "no OTP for 10 minutes", "请联系@张三"),
    ],
)
def test_dates_amounts_and_short_numbers_stay(text):
    assert mask(text) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text("ab@. -/1+(", max_size=20), st.integers(10**9, 10**16), st.text("ab@. -/1", max_size=20)
)
def test_a_long_number_is_masked_whatever_surrounds_it(before, number, after):
    assert str(number) not in mask(f"{before}{number}{after}")


_BITS = (
    *("1", "12", "123", "4821", "98765", "2022-03-16", "10.30", "18:35", "000", "٣", "ー", "是"),
    *(" ", " ", ", ", ".", "-", "/", "@", "%40", "+", "(", "$", ":", "=", "'", "[", "]", "\n"),
    *(
        "a",
        "x.com",
        " is ",
        " to ",
        "pin",
        "OTP",
        "password",
        "token",
        "sk-",
        "aB3dE5fG7hJ9",
        "DE89",
    ),
    *("[number]", "[email]", "[secret]"),
)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(_BITS), max_size=14).map("".join))
@example("@+10.30000" * 20)
def test_masking_a_masked_text_changes_nothing(text):
    assert mask(mask(text)) == mask(text)
