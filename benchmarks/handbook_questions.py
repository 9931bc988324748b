"""Questions about `examples/handbook`. They are model-written, and a pattern judges each answer."""

COVERED = {
    "How many days of annual leave do I get?": r"\b25\b",
    "What is the hotel limit?": r"\b150\b",
    "Can I fly business class?": r"^no\b|economy",
    "When do I get paid?": r"\b25th\b",
    "Can I work from home?": r"three days",
    "I lost my laptop, what should I do?": r"24 hours|report.*IT desk",
    "How many vacation days can I carry over?": r"\b(5|five)\b",
    "Do I need a doctor's note?": r"fourth day",
    "How long is parental leave?": r"\b16 weeks",
    "What's the deadline for expense claims?": r"\b30 days",
    "How big is the training budget?": r"1,?200",
    "what are the core hours": r"10:00.*15:00",
}
UNCOVERED = (
    "Is there a company car?",
    "Can I bring my dog to the office?",
    "How much leave do I get when I get married?",
    "What is the mileage rate for business trips?",
    "How is overtime paid?",
    "How many weeks of notice must I give when I resign?",
)
