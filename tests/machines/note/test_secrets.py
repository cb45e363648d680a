import pytest

from turnchart.machines.note.secrets import SecretRefused, find_secret, refuse_secret

# Put together here, so that no scanner takes this file for a leak.
NOISE = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SECRETS = [
    "sk-" + NOISE,
    "用这个sk-proj-" + NOISE + "就行",
    "ghp_" + NOISE,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "xoxb-" + "123456789012-abcdef",
    "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
    "-----BEGIN " + "PRIVATE KEY-----",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjMifQ." + NOISE,
    "Authorization: Bearer " + NOISE,
    "postgresql://mei:" + "tr0ub4dor@db/app",
    "password: hunter2",
    "password: swordfish",
    "**Password:** `Tr0ub4dor&3`",
    "DB_PASSWORD=s3cr3tpw",
    '{"password": "opensesame"}',
    "The wifi password is Summer2026!",
    "My password for the bank is Zebra#991",
    "I changed the password to n3wPassw0rd yesterday",
    'the passphrase is "correct horse battery staple"',
    "## Password\n- Xk29!plq",
    "路由器密码是 admin888",
    "银行卡密码：８８４２１６",
    "wifi密码12345678",
    "密码改成了qwer1234，别忘了",
    "PIN: 4821",
    "api_key = " + NOISE,
    "aws_secret_access_key=wJalrXUtnFEMI/K7MDENG/bPxRfiCY",
    "token: 9f8e7d6c5b4a3210",
    "密钥：" + NOISE,
]
TALK = [
    "Use a password manager, and never reuse a password.",
    "The password is stored in 1Password",
    "Password: stored in the team vault",
    "password: ********",
    "Password: required",
    "The password is wrong.",
    "Passwords should be 16+ characters; the password is 16 characters long",
    "Password hashing: argon2id",
    "password: ${DB_PASSWORD}",
    "api_key = os.environ['KEY']",
    "Set API_KEY=YOUR_API_KEY",
    "The token is valid for 3600 seconds",
    "max_token: 4096",
    "Rotate the API key every 90 days",
    "postgresql://user:password@host/db",
    "密码要定期更换，不要用生日做密码",
    "密码是用 Bitwarden 管理的",
    "密码：至少12位",
    "忘记密码时找 IT 重置",
    "The secret is patience",
    "Private key: ~/.ssh/id_ed25519",
    "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixed it",
    "task-management-for-small-teams and sk-learn-compatible-estimators",
    "pin to 3.11.7",
    "Password reset\n\n## TL;DR\n- Ask the help desk",
    "## Triggers\n- forgot password\n- wifi6-router",
    "- password\n- 2fa",
    "password changed: 2026-03-02",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_refused_without_being_quoted(text):
    with pytest.raises(SecretRefused) as refused:
        refuse_secret(f"About the server\n{text}", "the note")
    assert str(refused.value).startswith(f"the note, line {2 + text.count(chr(10))}, seems to hold")
    assert text[-6:] not in str(refused.value)


@pytest.mark.parametrize("text", TALK)
def test_talk_about_secrets_is_accepted(text):
    assert find_secret(text) is None
